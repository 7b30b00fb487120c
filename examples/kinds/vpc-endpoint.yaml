apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: VPCEndpoint
metadata:
  name: secrets-manager
spec:
  forProvider:
    region: us-east-1
    serviceName: com.amazonaws.us-east-1.secretsmanager
    vpcEndpointType: Interface
    vpcIdRef:
      name: main
    subnetIdRefs:
      - name: private-a
      - name: private-b
    securityGroupIdRefs:
      - name: web
